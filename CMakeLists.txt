cmake_minimum_required(VERSION 3.18)
project(netsel_plugin LANGUAGES CXX)

# The wheel's own CMake package names folders of the machine that built it, so it cannot be used.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "from importlib.metadata import distribution; print(distribution('ns3').locate_file('ns3'))"
  OUTPUT_VARIABLE NS3_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE NS3_MISSING)
if(NS3_MISSING)
  message(FATAL_ERROR "The ns3 wheel is not installed. Build with `pip install .`")
endif()

set(PLUGIN "${PROJECT_SOURCE_DIR}/ns3-scenarios/plugin")
file(GLOB SOURCES CONFIGURE_DEPENDS "${PLUGIN}/model/*.cc" "${PLUGIN}/helper/*.cc")

# ns-3's bindings take any library with "ns3" in its file name for one of their own.
add_library(netsel-plugin SHARED ${SOURCES})
target_compile_features(netsel-plugin PRIVATE cxx_std_20)
# As the wheel was built: these change the layout of inline code.
target_compile_definitions(netsel-plugin PRIVATE NS3_LOG_ENABLE NS3_ASSERT_ENABLE)
target_compile_options(netsel-plugin PRIVATE -Wall -fno-semantic-interposition)
target_include_directories(netsel-plugin SYSTEM PRIVATE "${NS3_ROOT}/include")
foreach(MODULE core network internet mobility propagation spectrum wifi lte)
  target_link_libraries(netsel-plugin PRIVATE "${NS3_ROOT}/lib64/libns3.44-${MODULE}.so")
endforeach()
# One translation unit parses ns-3's headers once.
set_target_properties(netsel-plugin PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH "$ORIGIN/../ns3/lib64")
# These open private parts of ns-3's headers, which works only if nothing has included them before.
set_source_files_properties("${PLUGIN}/model/ofdma-scheduler.cc" "${PLUGIN}/model/rate-fallback.cc"
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

install(TARGETS netsel-plugin LIBRARY DESTINATION netsel_plugin)
