# T-T at its published size. Each trial is a full training, so this is a job for GPUs.
preset: tt
trials: 40
grace_epochs: 3
search:
  # T-T (section 5.5) finds little gain past b = 7 and w = 3. Its text names no range, so these
  # choices lie around those values and 14lap's b = 5.
  block_width: [3, 5, 7, 9]
  window_width: [1, 3, 5]
  # The ranges of PT-GCN's Figure 4, whose best values are 0.5 and 0.3.
  alpha: {low: 0.2, high: 0.8}
  top_k: {low: 0.1, high: 0.7}
