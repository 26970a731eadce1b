# Run with -P: writes OUTPUT, a C file that holds the script and the style sheet under WEB_DIR.
# With SCRIPT set instead, it writes only the joined script there, for scripts/lint to check.
#
# The modules become one by losing their imports and exports, so their top-level names must differ.
# Only main.js, which goes last, may use another module while it loads.

# A Content-Security-Policy names what may run by its SHA-256, in base64.
function(digest_of text result)
    set(digits "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
    string(SHA256 hex "${text}")
    set(digest "")
    foreach(at RANGE 0 63 3)
        string(SUBSTRING "${hex}00" ${at} 3 bits)
        foreach(shift 6 0)
            math(EXPR value "(0x${bits} >> ${shift}) & 63")
            string(SUBSTRING "${digits}" ${value} 1 digit)
            string(APPEND digest "${digit}")
        endforeach()
    endforeach()
    string(SUBSTRING "${digest}" 0 43 digest)
    set(${result} "${digest}=" PARENT_SCOPE)
endfunction()

function(join result)
    set(whole "\n")
    foreach(file IN LISTS ARGN)
        file(READ "${WEB_DIR}/${file}" text)
        string(APPEND whole "${text}\n")
    endforeach()
    string(REGEX REPLACE "\nimport [^;]*;" "" whole "${whole}")
    string(REPLACE "\nexport " "\n" whole "${whole}")
    if(whole MATCHES "</(script|style)|<!--")
        message(FATAL_ERROR "\"${CMAKE_MATCH_0}\" under ${WEB_DIR} would break the page")
    endif()
    set(${result} "${whole}" PARENT_SCOPE)
endfunction()

function(embed name whole)
    digest_of("${whole}" digest)
    string(REPLACE "\\" "\\\\" whole "${whole}")
    string(REPLACE "\"" "\\\"" whole "${whole}")
    string(REPLACE "?" "\\?" whole "${whole}") # no trigraphs
    string(REPLACE "\n" "\\n\"\n\"" whole "${whole}")
    set(source "${source}\nconst struct wp_web_part ${name} = {\"${digest}\",\n\"${whole}\"};\n"
        PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE scripts RELATIVE "${WEB_DIR}" "${WEB_DIR}/*.js")
file(GLOB_RECURSE styles RELATIVE "${WEB_DIR}" "${WEB_DIR}/*.css")
list(REMOVE_ITEM scripts main.js)
join(script ${scripts} main.js)
if(DEFINED SCRIPT)
    file(WRITE "${SCRIPT}" "${script}")
    return()
endif()
join(style ${styles})
set(source "#include \"report/render/html.h\"\n")
embed(wp_web_script "${script}")
embed(wp_web_style "${style}")
file(WRITE "${OUTPUT}" "${source}")
