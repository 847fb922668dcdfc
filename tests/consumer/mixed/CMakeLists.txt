# A program whose halves have different instruction sets, and hand each other Eigen's types.
cmake_minimum_required(VERSION 4.4)
project(mixed LANGUAGES CXX)
find_package(mixwell CONFIG REQUIRED)

add_library(wide OBJECT wide.cpp)
target_link_libraries(wide PRIVATE mixwell::native)

add_library(narrow OBJECT narrow.cpp)
target_link_libraries(narrow PRIVATE mixwell::alignment)
target_compile_features(narrow PRIVATE cxx_std_23)

# Of an inline function that both halves have, the linker keeps the first.
add_executable(wide_first $<TARGET_OBJECTS:wide> $<TARGET_OBJECTS:narrow>)
add_executable(narrow_first $<TARGET_OBJECTS:narrow> $<TARGET_OBJECTS:wide>)

# The control has only the better known of the two macros.
add_executable(half_measure narrow.cpp $<TARGET_OBJECTS:wide>)
get_target_property(macros mixwell::alignment INTERFACE_COMPILE_DEFINITIONS)
list(FILTER macros INCLUDE REGEX "^EIGEN_MAX_ALIGN_BYTES=")
target_compile_definitions(half_measure PRIVATE ${macros})
target_compile_features(half_measure PRIVATE cxx_std_23)
target_link_libraries(half_measure PRIVATE Eigen3::Eigen)
