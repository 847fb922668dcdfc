data { int N; vector[N] y; }
transformed data {
  vector[N - 5] later = y[6:N];
  matrix[N - 5, 5] lags;
  for (k in 1:5) lags[:, k] = y[(6 - k):(N - k)];
}
parameters { real alpha; vector[5] beta; real<lower=0> sigma; }
model {
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  sigma ~ cauchy(0, 2.5);
  later ~ normal_id_glm(lags, alpha, beta, sigma);
}
