<?xml version="1.0"?>
<testsuites name="cpu" tests="3" failures="0" errors="0" skipped="1" time="0.003">
 <testsuite name="cpu" tests="3" failures="0" errors="0" skipped="1" time="0.003">
  <properties>
   <property name="format_version" value="1" />
   <property name="assay_version" value="0.1.0" />
   <property name="host_name" value="node1" />
   <property name="tier" value="quick" />
   <property name="cpu_name" value="AMD EPYC" />
   <property name="openblas_core" value="Zen" />
   <property name="openblas_threads" value="2" />
   <property name="cublas_version" value="13.1.0" />
   <property name="cuda_driver_version" value="none" />
   <property name="cuda_runtime_version" value="13.0" />
   <property name="cufft_version" value="12.0.0" />
   <property name="cusolver_version" value="12.0.4" />
   <property name="driver_version" value="unknown" />
   <property name="openblas_version" value="0.3.21" />
   <property name="device" value="cpu" />
  </properties>
  <testcase classname="cpu.Add" name="Matches/host_s_m3_n1" time="0.003">
   <properties>
    <property name="routine" value="add" />
    <property name="implementation" value="host" />
    <property name="precision" value="s" />
    <property name="seed" value="1" />
    <property name="error_ratio" value="0" />
    <property name="error_limit" value="0" />
    <property name="time_us" value="0.04" />
    <property name="time_mean_us" value="0.0458571" />
    <property name="time_stddev_us" value="0.0139276" />
    <property name="time_min_us" value="0.04" />
    <property name="samples" value="14" />
    <property name="first_call_us" value="0.391" />
    <property name="setup_us" value="3.838" />
    <property name="upload_us" value="0.942" />
    <property name="download_us" value="0.301" />
    <property name="gflops" value="0.075" />
    <property name="gbytes_per_s" value="0.9" />
   </properties>
  </testcase>
  <testcase classname="cpu.Add" name="Matches/host_d_m3_n1" time="0.000">
   <properties>
    <property name="routine" value="add" />
    <property name="implementation" value="host" />
    <property name="precision" value="d" />
    <property name="seed" value="1" />
    <property name="error_ratio" value="0" />
    <property name="error_limit" value="0" />
    <property name="time_us" value="0.04" />
    <property name="time_mean_us" value="0.042625" />
    <property name="time_stddev_us" value="0.00679093" />
    <property name="time_min_us" value="0.03" />
    <property name="samples" value="16" />
    <property name="first_call_us" value="0.231" />
    <property name="setup_us" value="2.495" />
    <property name="upload_us" value="0.611" />
    <property name="download_us" value="0.241" />
    <property name="gflops" value="0.075" />
    <property name="gbytes_per_s" value="1.8" />
   </properties>
  </testcase>
  <testcase classname="cpu.Assay" name="ValidatedAGpu" time="0.000">
   <skipped message="no GPU was validated" />
  </testcase>
 </testsuite>
</testsuites>
