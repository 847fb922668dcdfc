// Derivatives over any number type.
#pragma once

#include <mixwell/autodiff/dual.hpp>
#include <mixwell/autodiff/eigen.hpp>
#include <mixwell/autodiff/forward.hpp>
#include <mixwell/autodiff/primitive.hpp>
#include <mixwell/autodiff/taped.hpp>
