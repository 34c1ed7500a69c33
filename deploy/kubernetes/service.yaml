# For webhooks and MCP logins. Slack and Matrix need no way in.
apiVersion: v1
kind: Service
metadata:
  name: reprise
spec:
  selector: {app.kubernetes.io/name: reprise}
  ports:
    - {name: http, port: 8080, targetPort: http}
