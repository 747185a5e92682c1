replicas: 1
image: docker.io/library/nginx:1.27
