# Makes one file of the page's sources:  cmake -DFOLDER=page -DOUTPUT=page.html -P Bundle.cmake
#
# Style sheets and scripts go inline, and the content security policy gets their hashes. Each
# script keeps a scope of its own. They may use these forms of module syntax, without cycles:
#     import { a, b } from "./path.js";        export function|async function|class|const name
cmake_minimum_required(VERSION 3.22)

# Appends a script to the global property `script`, after those that it imports.
function(add_module path importers)
    get_property(added GLOBAL PROPERTY added)
    if(path IN_LIST importers)
        message(FATAL_ERROR "${path} imports itself, by way of ${importers}")
    elseif(path IN_LIST added)
        return()
    endif()
    file(READ ${FOLDER}/${path} text)
    string(PREPEND text "\n")
    cmake_path(GET path PARENT_PATH folder)
    while(text MATCHES "\nimport ({[^}]*}) from \"([^\"]+)\"")
        set(statement "${CMAKE_MATCH_0}")
        set(names "${CMAKE_MATCH_1}")
        cmake_path(APPEND folder ${CMAKE_MATCH_2} OUTPUT_VARIABLE imported)
        cmake_path(NORMAL_PATH imported)
        add_module(${imported} "${importers};${path}")
        string(REPLACE "${statement}" "\nconst ${names} = modules[\"${imported}\"]" text "${text}")
    endwhile()

    set(declaration "(function|async function|class|const) ([A-Za-z0-9_]+)")
    string(REGEX MATCHALL "\nexport ${declaration}" exports "${text}")
    list(TRANSFORM exports REPLACE ".* " "")
    list(JOIN exports ", " exports)
    string(REGEX REPLACE "\nexport (${declaration})" "\n\\1" text "${text}")
    if(text MATCHES "\n(import|export)[^\n]*|</script|<!--")
        message(FATAL_ERROR "${path} cannot be put inline, because of: ${CMAKE_MATCH_0}")
    endif()
    set_property(GLOBAL APPEND PROPERTY added ${path})
    set_property(GLOBAL APPEND_STRING PROPERTY script
                 "modules[\"${path}\"] = (() => {${text}return { ${exports} };\n})();\n")
endfunction()

# The SHA-256 of a text as a policy wants it: in base 64, where CMake only offers base 16.
function(policy_hash result text)
    set(alphabet "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
    string(SHA256 hex "${text}")
    set(digits "")
    foreach(at RANGE 0 63 3)
        string(SUBSTRING "${hex}00" ${at} 3 twelve_bits)
        foreach(six_bits IN ITEMS ">> 6" "& 63")
            math(EXPR index "0x${twelve_bits} ${six_bits}")
            string(SUBSTRING ${alphabet} ${index} 1 digit)
            string(APPEND digits ${digit})
        endforeach()
    endforeach()
    string(SUBSTRING ${digits} 0 43 digits)
    set(${result} "'sha256-${digits}='" PARENT_SCOPE)
endfunction()

file(READ ${FOLDER}/index.html page)

set(style "")
while(page MATCHES " *<link rel=\"stylesheet\" href=\"([^\"]+)\" />\n")
    file(READ ${FOLDER}/${CMAKE_MATCH_1} text)
    string(APPEND style "${text}")
    string(REPLACE "${CMAKE_MATCH_0}" "" page "${page}")
endwhile()
policy_hash(style_hash "${style}")
string(REPLACE "style-src 'self'" "style-src ${style_hash}" page "${page}")
string(REPLACE "</head>" "<style>${style}</style></head>" page "${page}")

set_property(GLOBAL PROPERTY script "\nconst modules = {};\n")
add_module(main.js "")
get_property(script GLOBAL PROPERTY script)
policy_hash(script_hash "${script}")
string(REPLACE "script-src 'self'" "script-src ${script_hash}" page "${page}")
string(REPLACE " src=\"main.js\">" ">${script}" page "${page}")

file(WRITE ${OUTPUT} "${page}")
