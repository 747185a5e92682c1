//! CAs, certificates and keys as companies make them. What `boot` accepts, the real programs accept.

use crate::common::node::INIT;
use crate::host::*;

/// `make NAME ISSUER SUBJECT EXTENSIONS [KEY] [OPTIONS]` writes NAME.crt and NAME.key; `-` is no issuer.
const MAKE: &str = r#"
make() {
  openssl genpkey ${5:--algorithm EC -pkeyopt ec_paramgen_curve:P-256} -out $1.key 2>/dev/null
  signer="-CA $2.crt -CAkey $2.key"
  [ $2 != - ] || signer="-signkey $1.key"
  openssl req -new -key $1.key -subj "$3" | openssl x509 -req -days 900 $signer -extfile <(printf "$4") -out $1.crt ${6:-} 2>/dev/null
}
ca='basicConstraints=critical,CA:TRUE\nkeyUsage=critical,digitalSignature,keyCertSign,cRLSign\n'
rsa='-algorithm RSA -pkeyopt rsa_keygen_bits:2048'
server='extendedKeyUsage=serverAuth\nsubjectAltName=DNS:kubernetes,DNS:kubernetes.default,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local,IP:10.96.0.1,IP:192.0.2.10,IP:127.0.0.1\n'
give() { echo "$1: $(cat "${@:2}" | base64 -w0)" >>given; }
: >given
"#;
const BOOT: &str = "kubekiln boot -d flatcar -e cluster/kube-env -e versions -e cluster/kube-master-certs -e given";
const GIVE_CA: &str = "give CA_CERT k8s.crt; give CA_KEY k8s.key";
const GIVE_SERVER: &str = "give MASTER_CERT api.crt; give MASTER_KEY api.key";

#[test]
fn the_control_plane_starts_and_signs_under_an_intermediate_ca_with_its_chain() {
    in_box(NEWEST, |host| {
        host.shell(&format!(
            "{MAKE} kubekiln {INIT}
             make root - '/DC=com/DC=example/CN=Example Root' \"$ca\" \"$rsa\"
             make k8s root /DC=com/DC=example/OU=a/OU=b/CN=k8s-ca \"${{ca/TRUE/TRUE,pathlen:0}}extendedKeyUsage=serverAuth,clientAuth\"
             make api k8s /CN=api \"$server\" '' -sha512
             # As an editor on Windows may join them.
             (printf '\\xef\\xbb\\xbf'; cat root.crt k8s.crt) | sed 's/$/\\r/' >chain.crt
             give CA_CERT chain.crt; give CA_KEY k8s.key; {GIVE_SERVER}
             {BOOT}; {BOOT} 2>&1 | grep ' 0 files written'
             cd /etc/kubernetes/pki
             openssl verify -x509_strict -purpose sslclient -CAfile ca.crt apiserver-kubelet-client.crt"
        ))
        .ok();
        host.start_control_plane();
        host.shell("kubekiln apply --again --timeout 20s").ok();
        host.shell(
            r#"request=$(openssl req -new -key api.key -subj /CN=somebody | base64 -w0)
               echo "{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: a}, spec: {request: $request,
                 signerName: kubernetes.io/kube-apiserver-client, usages: [client auth]}}" | sed '1i ---' | kubectl create -f -
               kubectl certificate approve a"#,
        )
        .ok();
        host.until(
            "kubectl get csr a -o jsonpath='{.status.certificate}' | base64 -d >somebody.crt
             openssl verify -CAfile root.crt -untrusted k8s.crt somebody.crt",
        );
        host.shell(
            "kubectl --kubeconfig /dev/null -s https://192.0.2.10:6443 --certificate-authority /etc/kubernetes/pki/ca.crt \
               --client-certificate somebody.crt --client-key api.key auth whoami | grep somebody",
        )
        .ok();
        // A unit gets the same file.
        host.shell(&format!(
            "{BOOT} --set SERVICE_MANAGER=systemd --set KUBE_BIN_DIR=$(dirname $(command -v etcd)) --root $PWD/units --no-check
             grep signing-cert-file=/etc/kubernetes/pki/ca-signing.crt units/etc/systemd/system/kube-controller-manager.service"
        ))
        .ok();
    });
}

#[test]
fn boot_and_openssl_agree_on_which_cas_can_serve() {
    in_box(NEWEST, |host| {
        host.shell(&format!("kubekiln {INIT}")).ok();
        for (extensions, refusal) in [
            ("$ca", None),
            ("basicConstraints=CA:TRUE", None),
            (
                "${ca}nameConstraints=critical,excluded;DNS:example.org,permitted;IP:0.0.0.0/0.0.0.0,permitted;IP:::/::",
                None,
            ),
            ("basicConstraints=CA:FALSE", Some("is not the certificate of a CA")),
            ("basicConstraints=CA:TRUE\\nkeyUsage=digitalSignature", Some("lacks keyCertSign")),
            ("${ca}extendedKeyUsage=serverAuth", Some("lacks clientAuth")),
            ("${ca}extendedKeyUsage=clientAuth", Some("lacks serverAuth")),
            ("${ca}nameConstraints=critical,permitted;DNS:example.com", Some(" kubernetes")),
            ("${ca}nameConstraints=critical,excluded;DNS:kubernetes", Some(" kubernetes")),
            (
                "${ca}nameConstraints=critical,permitted;IP:192.0.2.0/255.255.255.0",
                Some("forbid 10.96.0.1"),
            ),
            ("${ca}1.2.3.4=critical,ASN1:NULL", Some("critical extension 1.2.3.4")),
        ] {
            let make = format!(
                "{MAKE} rm -rf root; mkdir root; make k8s - /CN=k8s \"{extensions}\"; {GIVE_CA}"
            );
            let by_openssl = host.shell(&format!(
                "{make}; make api k8s /CN=api \"${{server/serverAuth/serverAuth,clientAuth}}\"
                 for purpose in sslserver sslclient; do openssl verify -purpose $purpose -CAfile k8s.crt api.crt; done"
            ));
            assert_eq!(
                by_openssl.code == Some(0),
                refusal.is_none(),
                "{extensions}: {by_openssl:?}"
            );
            let outcome = host
                .shell(&format!("{BOOT} --root root --set NODE_NAME=a --set NODE_IP=192.0.2.10"));
            match refusal {
                Some(cause) => _ = outcome.fails(&["CA_CERT", cause]),
                None => _ = outcome.ok(),
            }
            assert_eq!(host.sandbox.path("root/etc/kubernetes").exists(), refusal.is_none());
        }
    });
}

#[test]
fn what_the_api_server_cannot_use_is_refused_before_it_is_written() {
    in_box(NEWEST, |host| {
        host.shell(&format!("kubekiln {INIT}")).ok();
        let ca = format!("make k8s - /CN=k8s \"$ca\" \"$rsa\"; {GIVE_CA}");
        let below = |extensions: &str| {
            format!(
                "make low k8s /CN=low \"{extensions}\" '-algorithm EC -pkeyopt ec_paramgen_curve:P-521'; make api low /CN=api \"$server\"; cat low.crt >>api.crt; {GIVE_SERVER}"
            )
        };
        for (script, cause) in [
            (
                "make sa - /CN=a '' '-algorithm ED25519'; give SERVICEACCOUNT_KEY sa.key"
                    .to_owned(),
                "SERVICEACCOUNT_KEY is an Ed25519 key",
            ),
            (
                format!("{ca}; make api k8s /CN=api \"$server\" '' -sha1; {GIVE_SERVER}"),
                "signed with SHA-1",
            ),
            (
                format!(
                    "{ca}; make api k8s /CN=api \"$server\" '' '-set_serial -5'; {GIVE_SERVER}"
                ),
                "negative serial number",
            ),
            (
                format!("{ca}; {}", below("basicConstraints=CA:FALSE")),
                "the CA `low` is not the certificate of a CA",
            ),
            (
                format!(
                    "make k8s - /CN=k8s \"${{ca/TRUE/TRUE,pathlen:0}}\"; {GIVE_CA}; {}",
                    below("$ca")
                ),
                "path length",
            ),
        ] {
            host.shell(&format!("{MAKE} {script}; {BOOT}")).fails(&[cause]);
            assert!(!pod_path("etcd").exists());
        }
        host.shell(&format!("{MAKE} {ca}; {}; {BOOT}", below("$ca"))).ok();
        ["etcd", "kube-apiserver"].into_iter().for_each(|name| host.start_pod(name));
        host.shell("kubectl get namespace default; kubekiln apply --again --dry-run --timeout 20s")
            .ok();
    });
}
