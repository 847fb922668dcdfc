include("${CMAKE_CURRENT_LIST_DIR}/../stand_in.cmake")
stand_in(xsimd xsimd xsimd xsimd)
