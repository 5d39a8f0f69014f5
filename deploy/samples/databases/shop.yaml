# A database on the sample server, its owner, and two logins: the Secrets shop-api-role and shop-reports-role.
apiVersion: database.windlass.dev/v1
kind: DatabaseRole
metadata: {name: shop-owner}
spec: {postgresql: mydb}
---
apiVersion: database.windlass.dev/v1
kind: Database
metadata: {name: shop}
spec:
  postgresql: mydb
  owner: shop-owner
  schemas: [{name: sales}]
  extensions: [{name: citext}]
---
apiVersion: database.windlass.dev/v1
kind: DatabaseRole
metadata: {name: shop-api}
spec:
  postgresql: mydb
  access: [{database: shop, level: Writer}]
---
apiVersion: database.windlass.dev/v1
kind: DatabaseRole
metadata: {name: shop-reports}
spec:
  postgresql: mydb
  access: [{database: shop, level: Reader}]
  rotateEvery: 30d
