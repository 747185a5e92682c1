//! The commands in docs/backup.md, on masters that run as systemd units.

use crate::common::*;
use crate::host::*;
use crate::machine::*;

const MASTERS: [(&str, &str); 3] =
    [("master-1", "192.0.2.10"), ("master-2", "192.0.2.11"), ("master-3", "192.0.2.12")];
/// Enters the folder with the cluster's files, and puts etcd 3.5's tools on the PATH.
const PRELUDE: &str = "PATH=$PWD/bin:$PATH; cd cluster";
const READ_SECRET: &str = "kubectl --kubeconfig /etc/kubernetes/super-admin.conf get secret kept -o jsonpath='{.data.a}' | base64 -d";

fn commands<const N: usize>(heading: &str) -> [String; N] {
    manual::commands("backup.md", heading)
}

fn init(sandbox: &Sandbox) {
    let script = format!(
        "mkdir bin; ln -s {0}/conda/bin/kube* {0}/../trixie/usr/bin/etcd* bin/
         kubekiln init cluster --set KUBERNETES_VERSION={NEWEST} --set KUBERNETES_MASTER_NAME=192.0.2.10 \
           --set ETCD_VERSION=3.5.16 --set SERVICE_MANAGER=systemd --set KUBE_PROXY_DISABLE=true --set ENABLE_CLUSTER_DNS=false \
           --set KUBE_BIN_DIR=$PWD/bin --set CNI_BIN_DIR={0}/debian/usr/lib/cni {FOR_A_BOX}
         {TESTBED}/images {0} images $(kubekiln list images -e cluster/kube-env)
         kubekiln bundle build -e cluster/kube-env --images images -o cluster/cluster.tar.gz",
        tools(NEWEST).display()
    );
    run(sandbox, &script).ok();
}

#[test]
fn the_manuals_commands_restore_one_master_and_three() {
    on_bridge(|sandbox| {
        let start = |(name, address)| Machine::start(sandbox, name, address);
        let follow = |master: &Machine, script: &str| master.shell(&format!("{PRELUDE}\n{script}"));
        let ([snapshot], [stop]) =
            (commands("Taking a snapshot"), commands("1. Stop the masters that still run"));
        let ([one, three], [restore]) =
            (commands("2. Name the members"), commands("3. Restore and boot"));
        init(sandbox);
        let master = start(MASTERS[0]);
        follow(&master, restore.lines().last().unwrap()).ok();
        master.shell("kubectl create secret generic kept --from-literal a=precious").ok();
        let token =
            master.shell("kubectl create serviceaccount a >&2; kubectl create token a").ok();
        follow(&master, &snapshot).ok();

        drop(master);
        std::fs::remove_dir_all(sandbox.path("master-1")).unwrap();
        let master = start(MASTERS[0]);
        follow(&master, &format!("{one}{restore}")).warns(&["master-1 is up"]);
        assert_eq!(master.shell(READ_SECRET).ok(), "precious");
        master
            .shell(&format!(
                "kubectl --kubeconfig /dev/null -s https://192.0.2.10:6443 --certificate-authority /etc/kubernetes/pki/ca.crt \
                   --token {} auth whoami | grep system:serviceaccount:default:a
                 kubectl create configmap later",
                token.trim()
            ))
            .ok();

        // One of the three still has its disk, with newer data.
        follow(&master, &stop).ok();
        let listed = MASTERS.map(|(name, address)| format!("{name}={address}")).join(",");
        run(sandbox, &format!("echo 'MASTERS: {listed}' >>cluster/kube-env")).ok();
        let masters = [master, start(MASTERS[1]), start(MASTERS[2])];
        std::thread::scope(|scope| {
            for (master, (name, address)) in masters.iter().zip(MASTERS) {
                let own = three.replace(
                    "name=master-1 address=192.0.2.10",
                    &format!("name={name} address={address}"),
                );
                let script = format!("{own}{restore}");
                scope.spawn(move || follow(master, &script).warns(&[&format!("{name} is up")]));
            }
        });
        for master in &masters {
            assert_eq!(master.shell(READ_SECRET).ok(), "precious");
        }
        masters[0].shell("kubectl get configmap later").exits(1, &["NotFound"]);

        let [remove] = commands("Removing a master");
        let [remove_member, reset, delete_node] =
            Vec::from_iter(remove.lines()).try_into().unwrap();
        // etcd refuses until its members have been connected for five seconds.
        masters[0].until(&format!("{PRELUDE}\n{snapshot}{remove_member}"));
        masters[2].shell(reset.strip_prefix("ssh root@master-3 ").unwrap()).ok();
        masters[0].until(delete_node);
        let left = format!("{snapshot}etcdctl member list | wc -l; kubectl get nodes -o name");
        assert!(follow(&masters[0], &left).ok().ends_with("\n2\nnode/master-1\nnode/master-2\n"));
    });
}
