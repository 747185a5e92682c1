summary: Amazon Linux 2
parent: rhel-8
os_release: amzn@2
facts:
  selinux: false
