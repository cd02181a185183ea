# T-T's search on a narrow table and a small encoder, for a few CPUs.
preset: tt
trials: 12
grace_epochs: 4
fixed:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  word_width: 128
  table_width: 64
  heads: 2
  feed_forward_width: 128
  layers_from: random
  epochs: 10
  batch_size: 8
  encoder_learning_rate: 2.0e-4
  table_learning_rate: 1.0e-3
search:
  block_width: [3, 5, 7]
  window_width: [1, 3]
  alpha: {low: 0.2, high: 0.8}
  top_k: {low: 0.1, high: 0.7}
