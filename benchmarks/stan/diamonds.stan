data { int N; vector[N] y; matrix[N, 24] x; }
transformed data {
  matrix[N, 24] centred;
  for (k in 1:24) centred[:, k] = x[:, k] - mean(x[:, k]);
}
parameters { vector[24] b; real Intercept; real<lower=0> sigma; }
model {
  b ~ std_normal();
  Intercept ~ student_t(3, 8, 10);
  sigma ~ student_t(3, 0, 10);
  y ~ normal_id_glm(centred, Intercept, b, sigma);
}
