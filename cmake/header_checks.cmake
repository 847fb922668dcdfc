# Checks of the public headers themselves, from generated sources.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/include/*.hpp)
set(generated ${PROJECT_BINARY_DIR}/generated)

# Two translation units with every header link only if every definition is inline. One is unoptimised,
# because some intrinsics accept an argument that is not a constant expression once it has been folded.
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE directives)
string(JOIN "" directives ${directives})
file(CONFIGURE OUTPUT ${generated}/all_headers.cpp CONTENT "${directives}")
file(CONFIGURE OUTPUT ${generated}/all_headers_main.cpp CONTENT "${directives}\nint main() {}\n")
add_executable(test_headers ${generated}/all_headers.cpp ${generated}/all_headers_main.cpp)
target_link_libraries(test_headers PRIVATE mixwell_strict)
if(NOT MSVC)
  set_source_files_properties(${generated}/all_headers_main.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
add_test(NAME headers/link COMMAND test_headers)

# Each header compiles alone. That takes seconds a header, so it is built only on request.
add_library(each_header OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(each_header PRIVATE mixwell_strict)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${generated}/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(each_header PRIVATE ${generated}/${header}.cpp)
endforeach()
