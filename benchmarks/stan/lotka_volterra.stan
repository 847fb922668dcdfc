functions {
  vector slope(real t, vector z, vector theta) {
    return [(theta[1] - theta[2] * z[2]) * z[1], (theta[4] * z[1] - theta[3]) * z[2]]';
  }
}
data { int N; array[N] real t, hare, lynx; }
parameters { vector<lower=0>[4] theta; vector<lower=0>[2] z_init, sigma; }
model {
  array[N] vector[2] z = append_array({z_init}, ode_rk45_tol(slope, z_init, 0, t[2:N], 1e-5, 1e-3, 500, theta));
  theta[{1, 3}] ~ normal(1, 0.5);
  theta[{2, 4}] ~ normal(0.05, 0.05);
  z_init ~ lognormal(log(10), 1);
  sigma ~ lognormal(-1, 1);
  hare ~ lognormal(log(z[:, 1]), sigma[1]);
  lynx ~ lognormal(log(z[:, 2]), sigma[2]);
}
