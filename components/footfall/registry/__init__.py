"""MLflow's side: runs, stored models, the gate and its history."""
