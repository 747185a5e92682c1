apiVersion: v2
name: shop
description: A small chart for trying `kubekiln addon add`
version: 1.0.0
