# An installed GoogleTest if there is one; otherwise a pinned release.
find_package(GTest QUIET)
if(NOT GTest_FOUND)
  include(FetchContent)
  FetchContent_Declare(googletest
    GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.15.2 GIT_SHALLOW ON)
  FetchContent_MakeAvailable(googletest)
endif()

ask_python(unicorn -c "import unicorn, os\nprint(os.path.dirname(unicorn.__file__))")
file(GLOB unicorn_library ${unicorn}/lib/libunicorn.so.2 ${unicorn}/lib/libunicorn.2.dylib)

file(GLOB tests CONFIGURE_DEPENDS *.cc)
add_executable(core_tests ${tests})
target_link_libraries(core_tests PRIVATE core builtin conformance GTest::gtest_main
  ${unicorn_library})
target_include_directories(core_tests SYSTEM PRIVATE ${unicorn}/include)
