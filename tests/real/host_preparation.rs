//! The kubelet's drop-ins that prepare a host, run by real systemd in a box.

use crate::host::*;
use crate::machine::*;

/// Starts a kubelet unit that has the drop-ins of a dual-stack master and does nothing else.
const RESTART_KUBELET: &str = "\
    kubekiln render -e kube-env -d cos --set KUBEKILN_PATH=/opt/bin/kubekiln -o node \
      --set SERVICE_CLUSTER_IP_RANGE=10.96.0.0/12,fd00:96::/112 --set CLUSTER_IP_RANGE=10.244.0.0/16,fd00:244::/56
    cp -r node/etc/sysctl.d /etc/; cp -r node/etc/systemd/system/kubelet.service.d /etc/systemd/system/
    printf '[Service]\\nType=oneshot\\nExecStart=/bin/true\\n' >/etc/systemd/system/kubelet.service
    systemctl daemon-reload; systemctl restart kubelet";

#[test]
fn a_host_that_drops_all_traffic_is_opened_and_forwards() {
    on_bridge(|sandbox| {
        run(sandbox, "ip addr add 192.0.2.1/24 dev lan").ok();
        let machine = Machine::start(sandbox, "cos-1", "192.0.2.10");
        let harden = format!(
            "mount -o remount,bind,rw /usr; {TESTBED}/install-netfilter {}
             for program in iptables ip6tables; do $program -P INPUT DROP; $program -P FORWARD DROP; done
             ip link add managed type veth peer name spare
             cd /proc/sys/net; echo 0 >ipv4/ip_forward; echo 0 >bridge/bridge-nf-call-iptables
             echo 0 >ipv6/conf/all/forwarding; echo 1 >ipv6/conf/eth0/accept_ra; echo 0 >ipv6/conf/managed/accept_ra",
            tools(NEWEST).display()
        );
        machine.shell(&harden).ok();
        // Nothing listens, so an open port refuses the connection and a closed port times out.
        let connect =
            |port: u16| run(sandbox, &format!("curl -sS --noproxy '*' -m 2 192.0.2.10:{port}"));
        connect(6443).exits(28, &[]);

        machine.shell(RESTART_KUBELET).ok();
        for port in [6443, 10250, 31000] {
            connect(port).exits(7, &[]);
        }
        connect(2379).exits(28, &[]);
        let rules = machine.shell("iptables -S; ip6tables -S").ok();
        for pods in ["10.244.0.0/16", "fd00:244::/56"] {
            for rule in ["INPUT -s", "FORWARD -s", "FORWARD -d"] {
                assert!(rules.contains(&format!("-A KUBEKILN-{rule} {pods} -j ACCEPT")), "{rules}");
            }
        }
        assert_eq!(rules.matches("-A FORWARD -j KUBEKILN-FORWARD").count(), 2);

        let read = |paths: &str| machine.shell(&format!("cd /proc/sys/net; cat {paths}")).ok();
        assert_eq!(
            read("ipv4/ip_forward bridge/bridge-nf-call-iptables ipv6/conf/eth0/forwarding"),
            "1\n1\n1\n"
        );
        // An interface that took router advertisements still does, and no other starts to.
        assert_eq!(read("ipv6/conf/{eth0,managed,default}/accept_ra"), "2\n0\n1\n");

        machine
            .shell(&format!("ip link add pod type veth peer name pod-peer\n{RESTART_KUBELET}"))
            .ok();
        assert_eq!(machine.shell("iptables -S; ip6tables -S").ok(), rules);
        assert_eq!(read("ipv6/conf/pod/accept_ra"), "1\n");
    });
}
