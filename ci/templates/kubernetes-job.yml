# Checks the cards of one node. It is validated against Kubernetes's schema, but has not yet run in a cluster.
#
#   sed 's/NODE_NAME/node7/' ci/templates/kubernetes-job.yml | kubectl create -f -
#
# Set the image, which ci/templates/Dockerfile builds, and the two counts of cards.
apiVersion: batch/v1
kind: Job
metadata:
  name: assay-NODE_NAME  # at most 63 characters
  labels: {app.kubernetes.io/name: assay}
spec:
  backoffLimit: 0  # a second attempt must not turn a failure into a pass
  activeDeadlineSeconds: 3600  # with the wait for the cards
  template:
    metadata:
      labels: {app.kubernetes.io/name: assay}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      # Not nodeName, which bypasses the scheduler: the pod would then fail on a busy node, and not wait.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields: [{key: metadata.name, operator: In, values: ["NODE_NAME"]}]
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}  # a cordoned node
      containers:
        - name: assay
          image: registry.example.com/assay:0.2
          command: [assay-health, --require-gpus, "8", --prometheus, /var/lib/assay/metrics/assay.prom]
          env:
            - name: ASSAY_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - {name: ASSAY_RESULTS, value: /var/lib/assay/results}
          resources:
            # All of the node's cards, so that no other pod has one meanwhile. A limit on the CPU would slow the copies.
            limits: {nvidia.com/gpu: 8}
            requests: {cpu: "8", memory: 16Gi}
          securityContext:
            runAsUser: 0  # the kubelet makes the host's folders for root
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: records, mountPath: /var/lib/assay}
            - {name: results, mountPath: /var/lib/assay/results}
            - {name: metrics, mountPath: /var/lib/assay/metrics}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - name: records
          hostPath: {path: /var/lib/assay, type: DirectoryOrCreate}
        - name: results
          hostPath: {path: /var/lib/assay/results, type: DirectoryOrCreate}
        - name: metrics
          hostPath: {path: /var/lib/assay/metrics, type: DirectoryOrCreate}
        - name: shared-memory  # for NCCL
          emptyDir: {medium: Memory}
