// The distributions.
#pragma once

#include <mixwell/distribution/bernoulli.hpp>
#include <mixwell/distribution/beta.hpp>
#include <mixwell/distribution/binomial.hpp>
#include <mixwell/distribution/categorical.hpp>
#include <mixwell/distribution/cauchy.hpp>
#include <mixwell/distribution/custom.hpp>
#include <mixwell/distribution/dirichlet.hpp>
#include <mixwell/distribution/exponential.hpp>
#include <mixwell/distribution/gamma.hpp>
#include <mixwell/distribution/indexed_mixture.hpp>
#include <mixwell/distribution/laplace.hpp>
#include <mixwell/distribution/lkj.hpp>
#include <mixwell/distribution/logistic.hpp>
#include <mixwell/distribution/mixture.hpp>
#include <mixwell/distribution/multi_normal.hpp>
#include <mixwell/distribution/neg_binomial.hpp>
#include <mixwell/distribution/normal.hpp>
#include <mixwell/distribution/poisson.hpp>
#include <mixwell/distribution/student_t.hpp>
#include <mixwell/distribution/truncated.hpp>
#include <mixwell/distribution/uniform.hpp>
#include <mixwell/distribution/von_mises.hpp>
#include <mixwell/distribution/wishart.hpp>
