# PT-GCN at its published size. Each trial is a full training, so this is a job for GPUs.
preset: ptgcn
trials: 30
grace_epochs: 4
search:
  # The ranges of the paper's Figure 4, whose best values are 0.5 and 0.3.
  alpha: {low: 0.2, high: 0.8}
  top_k: {low: 0.1, high: 0.7}
  # The paper's Eq. 3.1, and the form in its authors' code.
  prompt_attention: [softmax, gate]
