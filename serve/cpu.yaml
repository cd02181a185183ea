# The bundled model on CPUs: serve run serve/cpu.yaml
http_options:
  # Any other address needs ASTE_API_KEY on every node, or `no_auth: true` under `args`.
  host: 127.0.0.1
  port: 8000
  request_timeout_s: 120
controller_options:
  runtime_env:
    env_vars:
      # Makes Serve's proxy refuse an oversized body before it reads it.
      RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH: aste.jobs.serving.limits.proxy_middleware
applications:
  - name: aste
    import_path: aste.jobs.serving.application:build
    args:
      model: bundled
      engine: int8
      revision: 1  # Change it to look the model up again.
    deployments:
      - name: Model
        # A replica uses one core. Reserving half leaves room for its successor in a redeployment.
        ray_actor_options: {num_cpus: 0.5}
        autoscaling_config:
          min_replicas: 2
          max_replicas: 8  # At most the cluster's cores.
          target_ongoing_requests: 8
          upscale_delay_s: 5
          downscale_delay_s: 300
