# Inside another project, a target is built only if the parent links it or asks for it. Of those,
# the shared libraries are installed, as the parent's programs need them to run.
set(shared_libraries midspan)
set_target_properties(midspan midspan_static PROPERTIES EXCLUDE_FROM_ALL ON)
get_directory_property(folders SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  set_property(DIRECTORY ${folder} PROPERTY EXCLUDE_FROM_ALL ON)
endforeach()
if(MIDSPAN_CANN)
  list(APPEND shared_libraries midspan_acl midspan_ge)
  set_target_properties(midspan_acl midspan_ge PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
install(TARGETS ${shared_libraries} LIBRARY OPTIONAL NAMELINK_SKIP)
