# /etc/elect/node.yaml on host 1, for elect.service.
id: 1
peers:
  1: host1.example.com:7000
  2: host2.example.com:7000
  3: host3.example.com:7000
fenced: true
timeout: 1s
data: /var/lib/elect
control: /run/elect/control
http: 127.0.0.1:8000
tls-cert: /etc/elect/1.pem
tls-key: /etc/elect/1.key
tls-ca: /etc/elect/ca.pem
grace: 10s
command: [/usr/local/bin/worker]
