include("${CMAKE_CURRENT_LIST_DIR}/../stand_in.cmake")
stand_in(nlohmann_json nlohmann nlohmann_json nlohmann_json::nlohmann_json)
