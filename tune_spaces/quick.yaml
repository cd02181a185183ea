# Short trials of the fast preset, for a laptop.
preset: fast
trials: 8
grace_epochs: 2
fixed:
  variations: 0
search:
  encoder_learning_rate: {low: 5.0e-5, high: 4.0e-4, log: true}
  alpha: {low: 0.2, high: 0.8}
  top_k: {low: 0.1, high: 0.7}
  table_learning_rate: {low: 3.0e-4, high: 3.0e-3, log: true}
