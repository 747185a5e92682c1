apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: {{ randAlphaNum 24 | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: shop
          image: {{ .Values.image }}
          envFrom:
            - secretRef: {name: login}
