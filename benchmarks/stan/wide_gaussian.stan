data { int N; vector[N] width; }
parameters { vector[N] x; }
model { x ~ normal(0, width); }
