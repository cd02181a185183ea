# The bundled model on GPUs: serve run serve/gpu.yaml. This has never been run on a GPU.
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
      engine: cuda
      revision: 1  # Change it to look the model up again.
    deployments:
      - name: Model
        ray_actor_options: {num_cpus: 1, num_gpus: 1}
        max_ongoing_requests: 128
        # A new replica starts before an old one stops, which takes a spare GPU. With 0 it does
        # not, and requests wait for the other replicas.
        max_surge_percent: 25
        autoscaling_config:
          min_replicas: 1
          max_replicas: 4
          target_ongoing_requests: 32
          upscale_delay_s: 10
          downscale_delay_s: 600
