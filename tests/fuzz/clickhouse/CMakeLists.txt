if(TARGET profkit-fleet)
    profkit_add_fuzzer(LIBRARIES profkit::fleet)
endif()
