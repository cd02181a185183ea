"""From labelled text to a training step, with no Ray and no MLflow."""
