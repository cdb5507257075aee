#!/usr/bin/env bash
# Runs a real etcd and kube-apiserver from the PATH, with their files in FOLDER, until it gets SIGTERM.
# The API server listens on PORT of 127.0.0.1, and etcd only on sockets in FOLDER. There is no
# controller, scheduler or kubelet, so objects are checked and stored, but no pod runs.
#
#   kubernetes_cluster.sh FOLDER PORT
#
# FOLDER/ready exists while the cluster answers. FOLDER/kubeconfig is then an administrator's, and
# FOLDER/tls/apiserver.crt is what a client must trust. A second run finds the objects of the first.
set -euo pipefail
cd "$1"
port=$2

servers=()
# shellcheck disable=SC2317  # The trap calls it.
stop() {
  rm -f ready
  kill -KILL "${servers[@]}" 2>/dev/null || true
  wait 2>/dev/null
}
trap stop EXIT
trap 'exit 0' TERM INT

# The kernel ends a server even if this script is killed.
start() {
  setpriv --pdeathsig=KILL "$@" &
  servers+=($!)
}

if [[ ! -f accounts.key ]]; then
  openssl ecparam -name prime256v1 -genkey -noout -out accounts.key
  echo "$(openssl rand -hex 16),admin,admin,system:masters" >tokens.csv
fi
cat >kubeconfig <<END
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:$port", certificate-authority: tls/apiserver.crt}}]
users: [{name: admin, user: {token: "$(cut -d, -f1 tokens.csv)"}}]
END
chmod 600 kubeconfig

# etcd wants a socket's name to look like a host and a port. A killed one leaves its sockets behind.
rm -f clients:0 peers:0
start etcd --data-dir etcd --logger zap --log-level error \
  --listen-client-urls unix://clients:0 --advertise-client-urls unix://clients:0 \
  --listen-peer-urls unix://peers:0 --initial-advertise-peer-urls unix://peers:0 \
  --initial-cluster default=unix://peers:0 --heartbeat-interval 10 --election-timeout 100

start kube-apiserver --etcd-servers "unix://$PWD/clients:0" --cert-dir tls \
  --bind-address 127.0.0.1 --secure-port "$port" \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
  --service-cluster-ip-range 10.96.0.0/24 --allow-privileged --enable-priority-and-fairness=false \
  --authorization-mode Node,RBAC --token-auth-file tokens.csv \
  --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key

# The namespace "default" is made a moment after the server says that it is ready.
answers() {
  curl --silent --fail --output /dev/null --max-time 5 --noproxy '*' --cacert tls/apiserver.crt \
    --header "Authorization: Bearer $(cut -d, -f1 tokens.csv)" "https://127.0.0.1:$port$1"
}
until answers /readyz && answers /api/v1/namespaces/default; do
  for server in "${servers[@]}"; do kill -0 "$server"; done
  sleep 0.2
done
touch ready
wait -n
exit 1
