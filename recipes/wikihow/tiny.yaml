base: ../uss_tiny.yaml
