# Every replica mounts this one volume. Its file locks must hold across nodes.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reprise
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
