# shellcheck shell=bash
# Starts everything of Kubernetes that is not a node. Sourced by `boot`, in the state folder.

certify() { openssl req -x509 -newkey rsa:2048 -nodes -days 7 -keyout "$1.key" -out "$1.crt" -subj "${@:2}" 2>/dev/null; }
signed=(-CA ca.crt -CAkey ca.key -addext 'basicConstraints=CA:FALSE')
certify ca /CN=sandbox
certify server /CN=kube-apiserver "${signed[@]}" -addext "subjectAltName=IP:$GATEWAY,IP:10.78.0.1,DNS:kubernetes.default.svc"
certify admin /O=system:masters/CN=admin "${signed[@]}"
openssl genrsa -out accounts.key 2048
kubectl config set-cluster sandbox "--server=https://$GATEWAY:6443" --certificate-authority=ca.crt --embed-certs
kubectl config set-credentials admin --client-certificate=admin.crt --client-key=admin.key --embed-certs
kubectl config set-context sandbox --cluster=sandbox --user=admin
kubectl config use-context sandbox

# Some tests stand in for a mutating webhook with a MutatingAdmissionPolicy, which is in beta from Kubernetes 1.34.
mutating=()
if (($(kubectl version --client -o json | jq -r '.clientVersion.gitVersion | split(".")[1]') >= 34)); then
  mutating=(--feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true)
fi

etcd_url=http://127.0.0.1:2379
supervise etcd etcd --data-dir=/run/etcd --listen-client-urls=$etcd_url --advertise-client-urls=$etcd_url
supervise api-server kube-apiserver --etcd-servers=$etcd_url "--advertise-address=$GATEWAY" \
  --allow-privileged=false --authorization-mode=RBAC --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
  "--service-cluster-ip-range=$SERVICE_NETWORK" \
  --client-ca-file=ca.crt --tls-cert-file=server.crt --tls-private-key-file=server.key \
  --service-account-issuer=https://kubernetes.default.svc \
  --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
  --kubelet-preferred-address-types=InternalIP --kubelet-client-certificate=admin.crt --kubelet-client-key=admin.key \
  "${mutating[@]}" "--audit-policy-file=$SANDBOX/inside/audit-policy.yaml" --audit-log-path=log/audit
within 120 kubectl get --raw=/readyz

alone=("--kubeconfig=$KUBECONFIG" --leader-elect=false --secure-port=0)
supervise controller-manager kube-controller-manager "${alone[@]}" --root-ca-file=ca.crt \
  --service-account-private-key-file=accounts.key --flex-volume-plugin-dir=/run/flex --pvclaimbinder-sync-period=5s
supervise scheduler kube-scheduler "${alone[@]}"
# The zeros keep kube-proxy from writing settings of the host's kernel.
supervise proxy kube-proxy "--kubeconfig=$KUBECONFIG" --hostname-override=node-1 "--cluster-cidr=$POD_NETWORK" \
  --oom-score-adj=0 --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
supervise dns env "GATEWAY=$GATEWAY" coredns -conf "$SANDBOX/inside/Corefile"
supervise volumes "$SANDBOX/inside/volumes"
