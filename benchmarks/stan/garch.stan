data { int N; vector[N] y; }
parameters {
  real mu;
  real<lower=0> alpha0;
  real<lower=0, upper=1> alpha1;
  real<lower=0, upper=1 - alpha1> beta1;
}
model {
  vector[N] spread;
  spread[1] = 0.25;
  for (t in 2:N) spread[t] = alpha0 + alpha1 * square(y[t - 1] - mu) + beta1 * spread[t - 1];
  y ~ normal(mu, sqrt(spread));
}
