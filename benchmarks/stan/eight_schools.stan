data { int N; vector[N] y, sigma; }
parameters { vector[N] eta; real mu; real<lower=0> tau; }
transformed parameters { vector[N] theta = mu + tau * eta; }
model {
  eta ~ std_normal();
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  y ~ normal(theta, sigma);
}
