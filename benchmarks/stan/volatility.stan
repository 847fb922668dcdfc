data { int N; vector[N] y; }
parameters { real mu; real<lower=-1, upper=1> phi; real<lower=0> sigma; vector[N] shock; }
model {
  vector[N] h = sigma * shock;
  h[1] /= sqrt(1 - square(phi));
  for (t in 2:N) h[t] += phi * h[t - 1];
  mu ~ cauchy(0, 10);
  sigma ~ cauchy(0, 5);
  shock ~ std_normal();
  y ~ normal(0, exp((mu + h) / 2));
}
