# docs/guide/helm.md explains these values, and docs/reference/configuration.md the keys under `config`.

image:
  # The name that scripts/image gives. Change it if you push the image to a registry.
  repository: localhost/benchwatch
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets for a private registry.
  pullSecrets: []

# The cluster's DNS domain.
clusterDomain: cluster.local

agent:
  enabled: true
  # nvidia, amd or none. A cluster with both vendors needs a release for each.
  gpus: nvidia
  nvidia:
    # Make it "" if NVIDIA's runtime is the nodes' default and has no RuntimeClass.
    runtimeClassName: nvidia
  amd:
    # The ids of the groups that own /dev/kfd and /dev/dri/renderD* on the nodes.
    deviceGroups: []

  # The Secret whose key agent.join holds the output of `benchwatch invite -`. It may be made after
  # the installation. By default it is named after the release: benchwatch-join.
  joinSecret: ""

  # The agent's config file, as YAML.
  config:
    kubernetes:
      # Whether a node with a fault of its own is tainted. Only then may agents change Nodes.
      taint: false
  # job:
  #   - kind: suite
  #   - kind: gemm
  #     geometry: bf16:16384x16384x16384
  #     interval: 6h

  # Driver faults such as Xid errors are in the kernel log. An agent can read /dev/kmsg only if it is
  # privileged. Otherwise, name a text file on the nodes, such as /var/log/kern.log.
  privileged: false
  kernelLogFile: ""
  # The ids of groups that the agent needs to read that file, such as Ubuntu's adm, which is 4.
  supplementalGroups: []
  # Tests of the network need the node's own interfaces.
  hostNetwork: false
  # Some drivers hide the GPU processes of other containers without this.
  hostPID: false

  # Holds each agent to its own Node, and to its own condition and taint.
  admissionPolicy: true

  # The folder on each node for the agent's token and its waiting results. By default it is
  # /var/lib/benchwatch-kubernetes/NAMESPACE/RELEASE.
  stateFolder: ""
  kubeletFolder: /var/lib/kubelet

  # Without a nodeSelector or an affinity, agents run on the nodes that the vendor's operator or Node
  # Feature Discovery has labelled as having such a GPU.
  nodeSelector: {}
  affinity: {}
  # These come on top of the tolerations for nvidia.com/gpu, amd.com/gpu and benchwatch/fault.
  tolerations: []
  priorityClassName: ""
  # A limit on CPU time would look like a regression.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  podLabels: {}
  podAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []

daemon:
  # Make it false if the daemon runs elsewhere. The join Secret says where.
  enabled: true

  # The daemon's config file, as YAML.
  config: {}
  # notify:
  #   - kind: slack
  #     url_file: /etc/benchwatch/secrets/slack/url
  # rule:
  #   - labels: {pool: serving}
  #     severity: critical

  # Names of Secrets. Each key becomes the file /etc/benchwatch/secrets/NAME/KEY.
  secrets: []

  # The volume for SQLite. It outlives `helm uninstall`.
  volume:
    size: 50Gi
    # By default, the cluster's default class. It must not be NFS.
    storageClassName: ""
    existingClaim: ""

  # With a connection or a connectionSecret, the daemon uses PostgreSQL and has no volume.
  postgres:
    # A libpq connection string without a password, such as "host=db dbname=benchwatch user=benchwatch".
    connection: ""
    passwordSecret: {name: "", key: password}
    # In place of those two, a Secret with the whole connection string.
    connectionSecret: {name: "", key: uri}
    # One replica leads, and the others wait.
    replicas: 2

  # With postgres or sqlite, the daemon stops, and a Job moves its store there from the other.
  moveTo: ""

  # It has the ports 7411 for gRPC and 7412 for the dashboard, and reaches the daemon that leads.
  service:
    type: ClusterIP
    annotations: {}

  nodeSelector: {}
  # By default, replicas prefer different nodes.
  affinity: {}
  tolerations: []
  priorityClassName: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  podLabels: {}
  podAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []

# For the Prometheus Operator.
serviceMonitor:
  enabled: false
  # The Secret whose keys token and authority.pem let Prometheus read the metrics. By default it is
  # named after the release: benchwatch-metrics.
  secret: ""
  # A name in the daemon's certificate. Set it if daemon.config.tls gives it your site's.
  serverName: ""
  interval: 1m
  # Those by which your Prometheus selects ServiceMonitors.
  labels: {}
