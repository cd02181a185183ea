# Kubernetes' CronJob, because KubeRay's RayCronJob is in alpha.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The Ray job outlives a lost pod, so a retry could start a second one beside it.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true}
          containers:
            - name: submit
              image: aste
              # Waits for the job, prints its log, and fails if it fails.
              command: [ray, job, submit, "--address=http://aste-head-svc:8265", --]
              args:
                - python
                - pipelines/nightly.py
                - s3://$(BUCKET)/reviews
                - --out=s3://$(BUCKET)/mined
                - --id-column=id
                - --keep=product
              envFrom:
                - configMapRef: {name: object-store}
              env:
                - {name: RAY_AUTH_MODE, value: token}
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef: {name: aste, key: auth_token}
              resources:
                requests: {cpu: 100m, memory: 1Gi}
                limits: {memory: 1Gi}
