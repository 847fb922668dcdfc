# The manual against the code. These need no build, and are listed as disabled without Python.
find_package(Python3 3.10 COMPONENTS Interpreter)

function(mixwell_check_manual name)
  add_test(NAME manual/${name} COMMAND "${Python3_EXECUTABLE}" -B ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/manual)
  if(NOT Python3_FOUND)
    set_tests_properties(manual/${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

foreach(check listings links reference)
  mixwell_check_manual(${check} check_pages.py ${check})
endforeach()
mixwell_check_manual(the_checks_themselves -m unittest)

# The order of the folders in docs/architecture.md, against the headers' includes.
mixwell_check_manual(includes check_includes.py)
