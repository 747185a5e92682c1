CONFIGURE_RUNTIME:
  meaning: >-
    Whether kubekiln writes drop-ins that set the container runtime's pause image, cgroup driver, CNI folders and
    sandboxes, and edits containerd's config.toml to import them.
  type: boolean
  default: true
  scope: node
SANDBOX_RUNTIMES:
  meaning: The sandbox runtimes that pods may request. Each is set up on the nodes that can run it. kata is built in.
  type: list of dns-name
  example: kata
  derive: '{% if CONTAINER_RUNTIME == "clear-containers" %}kata{% endif %}'
  refuse:
    - when: false in [name in distro.sandboxes for name in SANDBOX_RUNTIMES]
      because: there is no sandbox {{ [name for name in SANDBOX_RUNTIMES if name not in distro.sandboxes] }}
      hint: the choices are {{ distro.sandboxes | keys | join(sep=", ") }}; a catalog can add more in the fact `sandboxes`
    - when: CONTAINER_RUNTIME == "clear-containers" and "kata" not in SANDBOX_RUNTIMES
      because: it lacks kata, which CONTAINER_RUNTIME asks for
      hint: add kata, or set CONTAINER_RUNTIME to containerd
  warn:
    - rule: no-sandbox
      when: >-
        CONTAINER_RUNTIME == "docker" or false in
        [("cri_o" if CONTAINER_RUNTIME == "cri-o" else "containerd") in distro.sandboxes[name] for name in SANDBOX_RUNTIMES]
      because: not every sandbox has a handler for {{ CONTAINER_RUNTIME }}, so this node skips those that have none
      hint: their pods are scheduled on other nodes; to run them here, use another container runtime
    - rule: no-sandbox
      when: >-
        HOST_KVM is defined and not HOST_KVM
        and true in [distro.sandboxes[name].needs_kvm | default(value=false) for name in SANDBOX_RUNTIMES]
      because: >-
        this node has no usable KVM, so it cannot run
        {{ [name for name in SANDBOX_RUNTIMES if distro.sandboxes[name].needs_kvm | default(value=false)] }}
      hint: such pods are scheduled on other nodes; to run them here, enable virtualisation (nested virtualisation in a VM)
NODE_SANDBOXES:
  meaning: The sandboxes from SANDBOX_RUNTIMES to set up on this node. Defaults to all that the node can run.
  type: list of dns-name
  example: kata
  scope: node
  derive: >-
    {% if SANDBOX_RUNTIMES %}{% if CONTAINER_RUNTIME != "docker" %}
    {% set runtime = "cri_o" if CONTAINER_RUNTIME == "cri-o" else "containerd" %}
    {% set known = [name for name in SANDBOX_RUNTIMES | unique if runtime in distro.sandboxes[name]] %}
    {{ [name for name in known if HOST_KVM or not distro.sandboxes[name].needs_kvm | default(value=false)] }}
    {% endif %}{% endif %}
  refuse:
    when: false in [name in SANDBOX_RUNTIMES | default(value=[]) for name in NODE_SANDBOXES]
    because: it lists a sandbox that is not in SANDBOX_RUNTIMES
    hint: add the sandbox to SANDBOX_RUNTIMES, or unset NODE_SANDBOXES
