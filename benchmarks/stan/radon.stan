data { int N; array[N] int county_idx; vector[N] log_radon, log_uppm, floor_measure; }
transformed data {
  int J = max(county_idx);
  matrix[N, 2] x = append_col(log_uppm, floor_measure);
}
parameters { vector[J] eta; vector[2] beta; real mu_alpha; real<lower=0> sigma_alpha, sigma_y; }
transformed parameters { vector[J] alpha = mu_alpha + sigma_alpha * eta; }
model {
  eta ~ std_normal();
  beta ~ normal(0, 10);
  mu_alpha ~ normal(0, 10);
  sigma_alpha ~ std_normal();
  sigma_y ~ std_normal();
  log_radon ~ normal_id_glm(x, alpha[county_idx], beta, sigma_y);
}
