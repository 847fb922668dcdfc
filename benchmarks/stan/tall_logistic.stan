data { int N; array[N] int y; matrix[N, 5] x; }
parameters { real alpha; vector[5] beta; }
model { y ~ bernoulli_logit_glm(x, alpha, beta); }
