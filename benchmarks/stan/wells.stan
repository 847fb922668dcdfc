data { int N; array[N] int switched; vector[N] dist, arsenic, educ; }
transformed data { matrix[N, 3] x = append_col(dist / 100, append_col(arsenic, educ / 4)); }
parameters { real alpha; vector[3] beta; }
model { switched ~ bernoulli_logit_glm(x, alpha, beta); }
