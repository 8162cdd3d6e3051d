# Looks at the cards of each GPU node once a minute, beside the pods that use them. It is validated against
# Kubernetes's schema, but has not yet run in a cluster.
#
# Set the image, which ci/templates/Dockerfile builds, the count of cards, and a label that the GPU nodes keep
# when they lose a card.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: assay-passive
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: assay-passive}
  template:
    metadata:
      labels: {app.kubernetes.io/name: assay-passive}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {nvidia.com/gpu.present: "true"}
      runtimeClassName: nvidia
      terminationGracePeriodSeconds: 5
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: assay
          image: registry.example.com/assay:0.2
          command:
            - sh
            - -c
            # The lock keeps kubernetes-collect from copying half of a run.
            - |
              while :; do
                flock /var/lib/assay/passive.lock \
                  assay-health --passive --require-gpus 8 --prometheus /var/lib/assay/metrics/assay.prom | tail -n 1
                sleep 60
              done
          env:
            - name: ASSAY_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - {name: ASSAY_RESULTS, value: /var/lib/assay/passive-results}
            # The pod sees the cards without asking for any, so it does not wait for one that is lost.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
          resources:
            requests: {cpu: 50m, memory: 512Mi}
          securityContext:
            privileged: true  # for /dev/kmsg. Without it, the verdict lists the kernel's log as not checked
          volumeMounts:
            - {name: records, mountPath: /var/lib/assay}
            - {name: metrics, mountPath: /var/lib/assay/metrics}
      volumes:
        - name: records
          hostPath: {path: /var/lib/assay, type: DirectoryOrCreate}
        - name: metrics
          hostPath: {path: /var/lib/assay/metrics, type: DirectoryOrCreate}
