include("${CMAKE_CURRENT_LIST_DIR}/../stand_in.cmake")
stand_in(eigen3 Eigen Eigen3 Eigen3::Eigen)
