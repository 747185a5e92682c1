//! What a boot issues, held to OpenSSL, kubeadm's CAs, a moving clock and a real host.

use crate::common::node::INIT;
use crate::common::steps::encryption_config;
use crate::host::*;

const BOOT: &str = "kubekiln boot -d flatcar -e cluster/kube-env -e versions";
const MASTER: &str = "-e cluster/kube-master-certs";

fn assert_openssl_accepts_all(host: &Host) {
    host.shell(
        "cd /etc/kubernetes/pki
         verify() { openssl verify -x509_strict -CAfile $1.crt -purpose $2 ${@:3}; }
         for name in kubernetes.default.svc.cluster.local master-1; do verify ca sslserver -verify_hostname $name apiserver.crt; done
         for address in 10.96.0.1 192.0.2.10; do verify ca sslserver -verify_ip $address apiserver.crt; done
         verify front-proxy-ca sslclient front-proxy-client.crt
         verify etcd/ca sslclient apiserver-etcd-client.crt etcd/peer.crt
         verify etcd/ca sslserver -verify_ip 127.0.0.1 etcd/server.crt
         if verify ca sslclient front-proxy-client.crt || verify ca sslserver apiserver-kubelet-client.crt; then exit 1; fi",
    )
    .ok();
}

#[test]
fn the_cas_are_on_p256_and_certificates_are_renewed_in_their_last_third() {
    in_box(NEWEST, |host| {
        host.shell(&format!("kubekiln {INIT}; {BOOT} {MASTER}")).ok();
        assert_openssl_accepts_all(host);
        let curves = host.shell("for key in /etc/kubernetes/pki/{ca,sa,front-proxy-ca,etcd/ca}.key; do openssl pkey -in $key -text_pub -noout; done");
        assert_eq!(curves.ok().matches("NIST CURVE: P-256").count(), 4);

        let given = "--set MASTER_CERT=$(base64 -w0 /etc/kubernetes/pki/apiserver.crt) --set MASTER_KEY=$(base64 -w0 /etc/kubernetes/pki/apiserver.key)";
        let boot_given = |days: &str| {
            host.shell(&format!("faketime -f {days} {BOOT} {MASTER} {given} --dry-run >/dev/null"))
        };
        boot_given("+300d").warns(&["MASTER_CERT expires on"]);
        boot_given("+400d").fails(&["MASTER_CERT expired on", "clock says"]);

        host.shell(&format!("{BOOT} {MASTER} {given}")).ok();
        host.shell("faketime -f +400d kubekiln boot --again --renew")
            .fails(&["provide a new MASTER_CERT"]);
        host.shell(&format!("{BOOT} {MASTER}")).ok();

        let renew =
            |days: &str| host.shell(&format!("faketime -f {days} kubekiln boot --again --renew"));
        renew("+240d").warns(&["no certificate is due"]);
        let said = renew("+250d").warns(&[
            "restart these pods: etcd, kube-apiserver, kube-controller-manager, kube-proxy, kube-scheduler",
        ]);
        assert_eq!(said.matches("the old one expires on").count(), 13);
        host.shell("faketime -f +250d kubekiln boot --again").warns(&[": 0 files written"]);
        renew("+251d").warns(&["no certificate is due"]);
        renew("+0d").warns(&["the old one is valid only from"]);
        renew("+3600d").warns(&["the old one expired", "and the cluster will stop working"]);
        renew("+3645d").warns(&["no certificate is due"]);
        renew("+3700d").fails(&["pki/ca.crt expired"]);
        renew("-9d").fails(&["set the clock"]);
    });
}

fn kubeadms_cas_are_used_as_they_are(algorithm: &str) {
    in_box(NEWEST, |host| {
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.shell(&format!(
            "kubekiln {INIT}; rm -r /etc/kubernetes
             sed -i 's/ECDSA-P256/{algorithm}/; $a apiServer: {{certSANs: [old.example]}}' kubeadm.yaml
             kubeadm init phase certs all --config kubeadm.yaml"
        ))
        .ok();
        let sums =
            |files: &str| host.shell(&format!("cd /etc/kubernetes/pki; sha256sum {files}")).ok();
        let lasting = "{ca,front-proxy-ca,etcd/ca}.* sa.*";
        let (cas, leaves) = (sums(lasting), sums("*.crt"));
        let boot = format!("{BOOT} --set KUBERNETES_MASTER=true");
        let write_pods = |configuration: &str| {
            host.shell(&format!(
                "sed -e '$a {configuration}' -e '/^apiServer:/d' kubeadm.yaml >pods.yaml
                 kubeadm init phase control-plane all --config pods.yaml"
            ))
            .ok()
        };
        write_pods("etcd: {external: {endpoints: [\"https://192.0.2.20:2379\"]}}");
        host.shell(&boot).fails(&["--etcd-servers", "192.0.2.20:2379"]);
        host.sandbox.write("/etc/keys/a.yaml", encryption_config("theirs"));
        write_pods(&format!("etcd: {{local: {{imageTag: {ETCD_VERSION}-0}}}}"));
        host.shell("kubeadm init phase etcd local --config pods.yaml").ok();
        write_pods(
            "apiServer: {extraArgs: [{name: encryption-provider-config, value: /keys/a.yaml}], \
             extraVolumes: [{name: keys, hostPath: /etc/keys, mountPath: /keys}]}",
        );
        host.shell(&boot).fails(&["--encryption-provider-config", "key theirs"]);
        write_pods("#");
        host.shell(&boot)
            .fails(&["kubernetes.default.svc.cluster.local", "set SERVICEACCOUNT_ISSUER"]);
        let boot = format!(
            "{boot} --set SERVICEACCOUNT_ISSUER=https://kubernetes.default.svc.cluster.local"
        );
        host.shell(&boot).warns(&["issued 6 certificates", "is also for old.example"]);
        assert_eq!(sums("*.crt"), leaves);

        host.shell("cd /etc/kubernetes/pki; rm *client.* etcd/{peer,server}.*").ok();
        host.shell(&format!("{boot} --set APISERVER_EXTRA_SANS=new.example"))
            .warns(&["is also for old.example"]);
        assert_eq!(sums(lasting), cas);
        assert_openssl_accepts_all(host);
        host.start_control_plane();
    });
}

#[test]
fn kubeadms_rsa_cas_are_used_as_they_are() {
    kubeadms_cas_are_used_as_they_are("RSA-2048");
}

#[test]
fn kubeadms_ecdsa_cas_are_used_as_they_are() {
    kubeadms_cas_are_used_as_they_are("ECDSA-P256");
}

#[test]
fn the_hosts_name_address_and_usr_are_found() {
    in_box(NEWEST, |host| {
        host.shell(&format!(
            "kubekiln {INIT}; mkdir -p /usr/lib/modules; echo ID=debian >/etc/os-release"
        ))
        .ok();
        let boot = |arguments: &str| {
            host.shell(&format!(
                "kubekiln boot -e cluster/kube-env -e cluster/kube-node-certs {arguments}"
            ))
        };
        let by_name = "--set KUBERNETES_MASTER_NAME=api.example --dry-run >/dev/null";
        boot(by_name).warns(&["master-1 at 192.0.2.10 is a worker on debian\n"]);
        boot(&format!(
            "{by_name} --set SERVICE_CLUSTER_IP_RANGE=fd00:96::/112 --set CLUSTER_IP_RANGE="
        ))
        .warns(&["at fd00::10"]);
        host.shell("ip addr add 198.51.100.7/24 dev eth0").ok();
        boot(by_name).fails(&["several addresses, 192.0.2.10, 198.51.100.7"]);
        host.shell("ip route add default via 198.51.100.1").ok();
        boot(by_name).warns(&["at 198.51.100.7"]);
        boot("").warns(&["at 192.0.2.10"]);
        boot(by_name).warns(&["at 192.0.2.10"]);

        host.shell(
            "rmdir /usr/lib/modules || true; mount --bind /usr /usr; mount -o remount,bind,ro /usr",
        )
        .ok();
        boot("").warns(&[
            "on debian, with a read-only /usr",
            "kube-proxy cannot start while this host lacks `/lib/modules`",
        ]);
        host.shell("grep 'volumePluginDir: /var/' /var/lib/kubelet/config.yaml").ok();
        host.shell(
            "mkdir -p /opt/bin; mount -t tmpfs -o noexec tmpfs /opt/bin; touch /opt/bin/kubelet",
        )
        .ok();
        boot("").warns(&["mounted noexec"]);
    });
}
