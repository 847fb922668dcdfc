// Targets written as formulas, which get lanes and gradients at the speed of hand-written code.
#pragma once

#include <mixwell/target/formula/function.hpp>
#include <mixwell/target/formula/lambdas.hpp>
#include <mixwell/target/formula/model.hpp>
