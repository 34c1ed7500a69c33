# kubectl apply -k deploy/kubernetes, once the Secret exists: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml
# The name carries a hash of the file, so a change to it rolls the pods.
configMapGenerator:
  - name: reprise
    files: [reprise.yaml]
images:
  - name: reprise
    newName: reprise # replace with the full name under which you pushed deploy/Dockerfile's image
    newTag: latest
